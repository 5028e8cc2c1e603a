// The deepest shaders that the limits allow compile on the stack that docs/limits.md asks for.
#include <pthread.h>

#include "client.h"

namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr size_t kStackBytes = 4 << 20;  // Frames that are not optimised, with a guard around each variable.
#else
constexpr size_t kStackBytes = 256 << 10;
#endif

/// `text` for each n from 1 to `count`, with n for `$` and n - 1 for `@`.
std::string repeat(std::string_view text, int count) {
  std::string all;
  for (int n = 1; n <= count; ++n) {
    for (const char letter : text)
      all += letter == '$' ? std::to_string(n) : letter == '@' ? std::to_string(n - 1) : std::string(1, letter);
  }
  return all;
}

void compile_on_small_stack(Client& client) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, kStackBytes), 0);
  const auto work = [](void* client) -> void* {
    static_cast<Client*>(client)->compile_to_elf();
    return nullptr;
  };
  pthread_t thread;
  ASSERT_EQ(pthread_create(&thread, &attributes, work, &client), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

struct DeepShader {
  const char* name;
  std::string declarations;
  std::string body;
};

TEST(SmallStack, HoldsTheDeepestShaders) {
  const DeepShader shaders[] = {
      {"ifs", "", repeat("if (d[x + $] > 0) { x += d[$];", 255) + repeat("d[x] = $; }", 255)},
      {"else-ifs", "", repeat("if (x == $) x = d[$]; else ", 255) + "x = 0;"},
      {"ifs on a stack of Kiln's", "", repeat("if (d[x + $] > 0) { x += d[$];", 1000) + repeat("d[x] = $; }", 1000)},
      {"calls on that stack", "uint f0(uint y) { return d[y]; }" + repeat("uint f$(uint y) { return f@(y + 1); }", 900),
       "x = f900(x);"},
      {"returns", "", repeat("if (d[x + $] == 0) return;", 600)},
      {"loops", "", repeat("while (d[x + $] > 0) { ++x;", 127) + repeat("}", 127)},
      {"counted loops", "", repeat("for (int n$ = 0; n$ < 1; ++n$) { x += d[x];", 127) + repeat("}", 127)},
      {"switches", "", repeat("switch (d[x + $]) { case 1: ++x; break; case 2:", 127) + repeat("x *= 3; }", 127)},
      {"calls", "uint f0(uint y) { return d[y]; }" + repeat("uint f$(uint y) { return f@(y + 1); }", 254),
       "x = f254(x);"},
      {"structures", "struct S0 { uint m; };" + repeat("struct S$ { S@ m; };", 253) + "shared S253 s[2];",
       "S253 t = s[x]; t" + repeat(".m", 254) + " += x; s[d[0]] = t;"},
      {"arithmetic", "", "float y = d[0];" + repeat("x = x * x + $; y = abs(y * y - $.0);", 2000) + "d[1] = uint(y);"},
      {"sums", "", repeat("x += d[$] & 3;", 3000)},
      {"conditions", "", "bool c = x > 0;" + repeat("c = c != (x > $); c = c && x != $;", 2000) + "if (c) d[1] = 1;"},
      {"phis", "", repeat("if (d[$] > 0) x = d[x];", 2000)},
  };
  for (const auto& [name, declarations, body] : shaders) {
    SCOPED_TRACE(name);
    const std::string text =
        "#version 450\nlayout(local_size_x = 64) in; layout(binding = 0) buffer Data { uint d[]; };" + declarations +
        "void main() { uint x = gl_LocalInvocationIndex;" + body + "d[x] = x; }";
    Client client{from_glsl(KILN_STAGE_COMPUTE, text, true)};
    compile_on_small_stack(client);
  }
}

}  // namespace
