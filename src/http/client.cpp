#include "http/client.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <netdb.h>

#include <algorithm>
#include <array>

#include "base/version.h"

namespace platen::http {
namespace {

using Kind = Failure::Kind;

/// Each holds three descriptors, so their number must not grow with that of the sites.
constexpr std::size_t most_idle_handles = 64;
constexpr std::ptrdiff_t idle_handles_per_origin = 8;
/// After that libcurl would not use the connection again.
constexpr std::chrono::seconds longest_idle{118};
constexpr long connect_seconds = 10;

/// One request under way, which libcurl's callbacks fill in.
struct Transfer {
  const Outgoing& request;
  Response response;
  bool sent = false;
  std::optional<Kind> stopped;  ///< Why one of the callbacks ended it.

  static std::size_t on_body(char* data, std::size_t /*one*/, std::size_t size, Transfer* self) {
    if (self->response.body.size() + size > self->request.max_bytes) {
      self->response.body.append(data, self->request.max_bytes - self->response.body.size());
      self->stopped = Kind::too_large;
      return 0;
    }
    self->response.body.append(data, size);
    return size;
  }

  static int on_progress(Transfer* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    const auto& asked = self->request;
    if (!asked.cancelled || (self->sent && asked.method != "GET") || !asked.cancelled()) return 0;
    self->stopped = Kind::cancelled;
    return 1;
  }

  /// When a kept connection dies without a reply, libcurl sends the request again. Only a GET may be.
  static int on_connected(Transfer* self, char*, char*, int, int) {
    if (std::exchange(self->sent, true) && self->request.method != "GET") {
      self->stopped = Kind::broken;
      return CURL_PREREQFUNC_ABORT;
    }
    return CURL_PREREQFUNC_OK;
  }

  /// Checks the address itself, so that a name cannot resolve to one address here and another there.
  static curl_socket_t open_public_socket(Transfer* self, curlsocktype, curl_sockaddr* peer) {
    std::array<char, NI_MAXHOST> address{};
    if (getnameinfo(&peer->addr, peer->addrlen, address.data(), address.size(), nullptr, 0, NI_NUMERICHOST) !=
            0 ||
        !is_public_address(address.data())) {
      self->stopped = Kind::not_public;
      return CURL_SOCKET_BAD;
    }
    return socket(peer->family, peer->socktype, peer->protocol);
  }
};

Kind kind_of(CURLcode code) {
  switch (code) {
    case CURLE_COULDNT_RESOLVE_HOST:
      return Kind::no_name;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
      return Kind::no_connection;
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
      return Kind::tls;
    case CURLE_OPERATION_TIMEDOUT:
      return Kind::timeout;
    case CURLE_FILESIZE_EXCEEDED:
      return Kind::too_large;
    default:
      return Kind::broken;
  }
}

using HeaderList = std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)>;

HeaderList header_list(const Headers& headers) {
  curl_slist* list = curl_slist_append(nullptr, "Expect:");
  for (const auto& [name, value] : headers.fields) {
    list = curl_slist_append(list, fmt::format("{}: {}", name, join(split(value, "\r\n"), " ")).c_str());
  }
  return {list, &curl_slist_free_all};
}

Headers headers_for_detour(const Outgoing& request) {
  Headers headers = request.headers;
  if (request.url.scheme == "https" && !headers.has("X-Forwarded-Proto")) {
    headers.add("X-Forwarded-Proto", "https");
  }
  if (!request.visitor_password.empty()) headers.add("X-Platen-Password", request.visitor_password);
  return headers;
}

void configure(CURL* curl, Transfer& transfer, const Settings& settings) {
  const Outgoing& request = transfer.request;
  curl_easy_setopt(curl, CURLOPT_URL, request.url.text().c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, ("Platen/" + version()).c_str());
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT,
                   static_cast<long>(request.timeout ? request.timeout->count() : settings.timeout_seconds));
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, connect_seconds);
  if (!request.clips) {
    curl_easy_setopt(curl, CURLOPT_MAXFILESIZE_LARGE, static_cast<curl_off_t>(request.max_bytes));
  }
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  // The folder is read one certificate at a time; the bundle would be loaded whole for each handle.
  curl_easy_setopt(curl, CURLOPT_CAINFO, nullptr);
  curl_easy_setopt(curl, CURLOPT_CAPATH, settings.ca_folder.c_str());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::on_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, &Transfer::on_connected);
  curl_easy_setopt(curl, CURLOPT_PREREQDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, &Transfer::on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  if (request.public_only || request.url.is_loopback() || !request.via.empty()) {
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
  }
  if (!request.unix_socket.empty()) {
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, request.unix_socket.c_str());
  }
  if (request.public_only) {
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, &Transfer::open_public_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, &transfer);
  }
  if (request.method != "GET") {
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.empty() ? "" : request.body.data());
    // A write cannot be tried again, so it does not trust a connection that the server may be closing.
    curl_easy_setopt(curl, CURLOPT_MAXAGE_CONN, 1L);
  }
}

void read_status_and_headers(CURL* curl, Response& response) {
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  response.status = static_cast<int>(status);
  for (curl_header* field = nullptr;
       (field = curl_easy_nextheader(curl, CURLH_HEADER, -1, field)) != nullptr;) {
    response.headers.add(field->name, field->value);
  }
}

}  // namespace

Response Client::send(const Outgoing& request) {
  // A connection that skipped the address check must not be reused by a request that needs it.
  const std::string pool = request.public_only ? "" : request.url.origin();
  Handle handle = take_handle(pool);
  Transfer transfer{.request = request};
  const bool detours = !request.via.empty() && !request.public_only;
  const HeaderList headers = header_list(detours ? headers_for_detour(request) : request.headers);
  const std::string tunnel = detours && tunnels_ ? tunnels_(request.via) : "";
  const HeaderList detour(
      detours && tunnel.empty() ? curl_slist_append(nullptr, ("::" + request.via).c_str()) : nullptr,
      &curl_slist_free_all);
  std::array<char, CURL_ERROR_SIZE> detail{};
  configure(handle.get(), transfer, settings_);
  if (detours) {
    Url plain = request.url;
    plain.scheme = "http";
    curl_easy_setopt(handle.get(), CURLOPT_URL, plain.text().c_str());
    if (!tunnel.empty()) curl_easy_setopt(handle.get(), CURLOPT_UNIX_SOCKET_PATH, tunnel.c_str());
  }
  curl_easy_setopt(handle.get(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(handle.get(), CURLOPT_CONNECT_TO, detour.get());
  curl_easy_setopt(handle.get(), CURLOPT_ERRORBUFFER, detail.data());

  CURLcode code = curl_easy_perform(handle.get());
  if (request.clips && transfer.stopped == Kind::too_large) code = CURLE_OK;
  if (code == CURLE_OK) read_status_and_headers(handle.get(), transfer.response);
  curl_easy_reset(handle.get());
  if (code != CURLE_OK) {
    const Kind kind = transfer.stopped.value_or(kind_of(code));
    if (kind == Kind::too_large) {
      const bool is_round = request.max_bytes % megabyte == 0;
      throw Failure(kind, transfer.sent,
                    is_round ? fmt::format("{} MB", request.max_bytes / megabyte)
                             : fmt::format("{} bytes", request.max_bytes));
    }
    const bool explained = detail[0] != '\0' && transfer.stopped != Kind::broken;
    throw Failure(kind, transfer.sent, explained ? detail.data() : "the connection closed without a reply");
  }
  return_handle(pool, std::move(handle));
  return std::move(transfer.response);
}

Response Client::download(Outgoing request, const std::string& trusted, int redirects) {
  for (int hop = 0; hop <= redirects; ++hop) {
    request.public_only = request.url.origin() != trusted;
    if (request.public_only) request.via.clear();
    if (request.public_only && request.url.is_loopback()) throw Failure(Kind::not_public, false, "loopback");
    if (request.public_only && settings_.offline) throw Failure(Kind::offline, false, "offline");
    Response response = send(request);
    const auto next = redirect_target(request.url, response);
    if (!next) return response;
    request.url = *next;
  }
  throw Failure(Kind::broken, true, "it redirects in a loop");
}

Client::Handle Client::take_handle(const std::string& origin) {
  const std::scoped_lock lock(mutex_);
  const auto idle = std::ranges::find(idle_, origin, &Idle::origin);
  if (idle == idle_.end()) return {curl_easy_init(), &curl_easy_cleanup};
  Handle handle = std::move(idle->handle);
  idle_.erase(idle);
  return handle;
}

void Client::return_handle(const std::string& origin, Handle handle) {
  const auto moment = std::chrono::steady_clock::now();
  std::list<Idle> closing;  // Once the lock is released.
  const std::scoped_lock lock(mutex_);
  if (std::ranges::count(idle_, origin, &Idle::origin) == idle_handles_per_origin) return;
  idle_.push_front({origin, std::move(handle), moment});
  while (idle_.size() > most_idle_handles || moment - idle_.back().since > longest_idle) {
    closing.splice(closing.end(), idle_, std::prev(idle_.end()));
  }
}

std::optional<Url> redirect_target(const Url& asked, const Response& response) {
  if (response.status / 100 != 3 || !response.headers.has("Location")) return std::nullopt;
  return asked.resolve(response.headers.get("Location"));
}

}  // namespace platen::http
