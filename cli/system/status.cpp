#include "cli/system/status.h"

#include "api/stage_input.h"
#include "frontend/frontend.h"

namespace kiln::cli {

Failure current_failure(std::string_view subject) {
  const auto failure = [&](const Error& error) {
    return Failure{error.kind() == ErrorKind::Internal ? Status::InternalError : Status::BadInput,
                   api::describe(error, subject)};
  };
  try {
    throw;
  } catch (const frontend::SourceError& error) {
    return {Status::BadInput, error.what()};
  } catch (const Error& error) {
    return failure(error);
  } catch (const std::bad_alloc&) {
    return failure(Error(ErrorKind::BadInput, "out of memory"));
  } catch (const std::exception& error) {
    return failure(Error(ErrorKind::Internal, error.what()));
  }
}

}  // namespace kiln::cli
