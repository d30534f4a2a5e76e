#include "runtime-shim/client/Protocol.h"

#include <cerrno>
#include <charconv>
#include <cstring>
#include <stdexcept>
#include <sys/socket.h>

namespace kcheck::shim {
namespace {

void appendSized(std::string &bytes, std::string_view part) {
  const uint32_t size = part.size();
  bytes.append(reinterpret_cast<const char *>(&size), sizeof size).append(part);
}

std::string takeSized(std::string_view &bytes) {
  uint32_t size = 0;
  if (bytes.size() >= sizeof size)
    std::memcpy(&size, bytes.data(), sizeof size);
  if (bytes.size() < sizeof size + size)
    throw std::runtime_error("a message between kcheck and its runtime is cut short");
  std::string part(bytes.substr(sizeof size, size));
  bytes.remove_prefix(sizeof size + size);
  return part;
}

template <class Transfer>
bool transferAll(size_t size, Transfer transfer) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count > 0)
      done += count;
    else if (count == 0 || errno != EINTR)
      return false;
  }
  return true;
}

bool receiveAll(int socket, char *to, size_t size) {
  return transferAll(size, [&](size_t done) { return recv(socket, to + done, size - done, 0); });
}

} // namespace

Message &Message::add(std::string name, std::string value) {
  fields.emplace_back(std::move(name), std::move(value));
  return *this;
}

Message &Message::add(const Message &more) {
  fields.insert(fields.end(), more.fields.begin(), more.fields.end());
  return *this;
}

const std::string &Message::text(std::string_view name) const {
  for (const auto &[key, value] : fields)
    if (key == name)
      return value;
  return missing;
}

int64_t Message::number(std::string_view name) const {
  const std::string &digits = text(name);
  uint64_t value = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return static_cast<int64_t>(value);
}

std::vector<std::string> Message::all(std::string_view name) const {
  std::vector<std::string> values;
  for (const auto &[key, value] : fields)
    if (key == name)
      values.push_back(value);
  return values;
}

std::string Message::encode() const {
  std::string bytes;
  for (const auto &[key, value] : fields) {
    appendSized(bytes, key);
    appendSized(bytes, value);
  }
  return bytes;
}

Message Message::decode(std::string_view bytes) {
  Message message;
  while (!bytes.empty()) {
    std::string name = takeSized(bytes);
    message.add(std::move(name), takeSized(bytes));
  }
  return message;
}

bool sendMessage(int socket, const Message &message) {
  std::string bytes;
  appendSized(bytes, message.encode());
  return transferAll(bytes.size(), [&](size_t done) {
    return send(socket, bytes.data() + done, bytes.size() - done, MSG_NOSIGNAL);
  });
}

std::optional<Message> receiveMessage(int socket) {
  uint32_t size = 0;
  if (!receiveAll(socket, reinterpret_cast<char *>(&size), sizeof size))
    return std::nullopt;
  std::string bytes(size, '\0');
  if (!receiveAll(socket, bytes.data(), size))
    return std::nullopt;
  return Message::decode(bytes);
}

} // namespace kcheck::shim
