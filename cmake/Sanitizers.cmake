# What KILN_SANITIZE adds to every target.
#   address  AddressSanitizer, UBSan and the standard library's assertions
#   thread   ThreadSanitizer
#   fuzzer   As address, with the coverage that guides libFuzzer. It needs Clang

if(NOT KILN_SANITIZE)
  return()
elseif(KILN_SANITIZE STREQUAL thread)
  set(sanitizers thread)
elseif(KILN_SANITIZE STREQUAL address)
  set(sanitizers address,undefined)
elseif(KILN_SANITIZE STREQUAL fuzzer)
  set(sanitizers address,undefined,fuzzer-no-link)
else()
  message(FATAL_ERROR "KILN_SANITIZE is ${KILN_SANITIZE}, and must be address, thread, fuzzer or empty")
endif()

# Tests run once, so a quick build counts most. Fuzzers run for long enough to repay optimisation.
if(KILN_SANITIZE STREQUAL fuzzer)
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
else()
  set(CMAKE_CXX_FLAGS_RELEASE "-O0 -g1")
endif()
add_compile_options(-fsanitize=${sanitizers} -fno-sanitize-recover=all -fno-omit-frame-pointer)
if(KILN_SANITIZE STREQUAL fuzzer)
  # The seeds hold the magic numbers already, and reporting every comparison is slow.
  add_compile_options(-fno-sanitize-coverage=trace-cmp)
endif()
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${sanitizers})
