#include "cli/system/status.h"

#include "api/stage_input.h"
#include "frontend/frontend.h"

namespace kiln::cli {
namespace {

/// An internal error whose message is ready to print.
struct DescribedFault : std::runtime_error {
  using runtime_error::runtime_error;
};

}  // namespace

void throw_failure(const Failure& failure) {
  if (failure.status == Status::InternalError) throw DescribedFault(failure.message);
  throw frontend::SourceError(failure.message);
}

Failure current_failure(std::string_view subject) {
  const auto failure = [&](const Error& error) {
    return Failure{error.kind() == ErrorKind::Internal ? Status::InternalError : Status::BadInput,
                   api::describe(error, subject)};
  };
  try {
    throw;
  } catch (const frontend::SourceError& error) {
    return {Status::BadInput, error.what()};
  } catch (const DescribedFault& fault) {
    return {Status::InternalError, fault.what()};
  } catch (const Error& error) {
    return failure(error);
  } catch (const std::bad_alloc&) {
    return failure(Error(ErrorKind::BadInput, "out of memory"));
  } catch (const std::exception& error) {
    return failure(Error(ErrorKind::Internal, error.what()));
  }
}

}  // namespace kiln::cli
