#include "cli/isolated/channel.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace kiln::cli {
namespace {

/// A packet must fit the socket's buffer, which is 208 KiB by default.
constexpr size_t kPacketBytes = size_t{32} << 10;

struct PacketHeader {
  MessageKind kind = MessageKind::Start;
  bool is_first = true;
  bool is_last = true;
};

/// Returns the number of bytes after the header, or a negative number if the other end has gone.
ssize_t transfer(auto system_call, int socket, PacketHeader& header, const char* bytes, size_t size) {
  std::array<iovec, 2> parts = {{{&header, sizeof header}, {const_cast<char*>(bytes), size}}};
  msghdr packet{};
  packet.msg_iov = parts.data();
  packet.msg_iovlen = parts.size();
  ssize_t count = 0;
  do {
    count = system_call(socket, &packet, MSG_NOSIGNAL);
  } while (count < 0 && errno == EINTR);
  return count - static_cast<ssize_t>(sizeof header);
}

}  // namespace

void send_message(int socket, MessageKind kind, std::string_view bytes) {
  PacketHeader header{kind};
  do {
    const std::string_view piece = bytes.substr(0, kPacketBytes);
    bytes.remove_prefix(piece.size());
    header.is_last = bytes.empty();
    if (transfer(sendmsg, socket, header, piece.data(), piece.size()) < 0) return;
    header.is_first = false;
  } while (!header.is_last);
}

std::optional<Message> receive_message(int socket) {
  std::array<char, kPacketBytes> piece;
  std::string bytes;
  PacketHeader header;
  do {
    const ssize_t size = transfer(recvmsg, socket, header, piece.data(), piece.size());
    if (size < 0) return std::nullopt;
    if (header.is_first) bytes.clear();
    bytes.append(piece.data(), static_cast<size_t>(size));
  } while (!header.is_last);
  return Message{header.kind, std::move(bytes)};
}

}  // namespace kiln::cli
