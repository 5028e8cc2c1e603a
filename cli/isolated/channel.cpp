#include "cli/isolated/channel.h"

#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <utility>

namespace kiln::cli {
namespace {

/// A packet must fit the socket's buffer, which is 208 KiB by default.
constexpr size_t kPacketBytes = size_t{32} << 10;

constexpr size_t kMaxPiecesInPacket = 63;

struct PacketHeader {
  size_t message_bytes = 0;
  MessageKind kind = MessageKind::Start;
  bool is_first = true;
};

/// The first part is the header. Returns the number of bytes after it, or a negative number if the other end has gone.
ssize_t transfer(auto system_call, int socket, std::span<iovec> parts) {
  msghdr packet{};
  packet.msg_iov = parts.data();
  packet.msg_iovlen = parts.size();
  ssize_t count = 0;
  do {
    count = system_call(socket, &packet, MSG_NOSIGNAL);
  } while (count < 0 && errno == EINTR);
  return count - static_cast<ssize_t>(sizeof(PacketHeader));
}

}  // namespace

void send_message(int socket, MessageKind kind, std::string_view bytes) { send_message(socket, kind, {&bytes, 1}); }

void send_message(int socket, MessageKind kind, std::span<const std::string_view> pieces) {
  PacketHeader header{.kind = kind};
  for (const std::string_view piece : pieces) header.message_bytes += piece.size();
  std::string_view rest;  // Of the piece in hand.
  size_t left = header.message_bytes;
  do {
    std::array<iovec, 1 + kMaxPiecesInPacket> parts{{{&header, sizeof header}}};
    size_t count = 1;
    for (size_t room = kPacketBytes; room > 0 && left > 0 && count < parts.size(); ++count) {
      if (rest.empty()) rest = std::exchange(pieces, pieces.subspan(1)).front();
      const size_t size = std::min(rest.size(), room);
      parts[count] = {const_cast<char*>(rest.data()), size};
      rest.remove_prefix(size);
      room -= size;
      left -= size;
    }
    if (transfer(sendmsg, socket, std::span(parts).first(count)) < 0) return;
    header.is_first = false;
  } while (left > 0);
}

std::optional<Message> receive_message(int socket) {
  std::array<char, kPacketBytes> piece;
  std::string bytes;
  PacketHeader header;
  std::array<iovec, 2> parts = {{{&header, sizeof header}, {piece.data(), piece.size()}}};
  do {
    const ssize_t size = transfer(recvmsg, socket, parts);
    if (size < 0) return std::nullopt;
    if (header.is_first) bytes.clear();
    bytes.reserve(header.message_bytes);
    bytes.append(piece.data(), static_cast<size_t>(size));
  } while (bytes.size() < header.message_bytes);
  return Message{header.kind, std::move(bytes)};
}

}  // namespace kiln::cli
