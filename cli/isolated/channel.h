// Messages between the program and a subprocess, over a socket that keeps packets apart.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace kiln::cli {

enum class MessageKind : uint8_t { Start, Request, Notice, Answer, Failure, Death };

struct Message {
  MessageKind kind = MessageKind::Start;
  std::string bytes;
};

/// Does nothing if the other end has gone, which the next receive_message() shows.
void send_message(int socket, MessageKind kind, std::string_view bytes);

/// The same for a message that lies in pieces, which saves joining them.
void send_message(int socket, MessageKind kind, std::span<const std::string_view> pieces);

/// Nothing if the other end has gone. A message that its sender did not live to finish is dropped.
std::optional<Message> receive_message(int socket);

}  // namespace kiln::cli
