#include "daemon/http_endpoint.h"

#include <CivetServer.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <stdexcept>
#include <string_view>
#include <utility>

#include "protocol/wire/endpoint.h"

namespace rbc::daemon {
namespace {

constexpr std::chrono::seconds kLoopPatience{2};

struct Page {
  int status;
  std::string body;
};

}  // namespace

// prometheus-cpp's Exposer cannot fail a scrape, which a hung loop must do, so its serialiser is
// used with the web server that it is built on.
class HttpEndpoint::State final : public CivetHandler {
 public:
  State(const std::string& address, const Metrics& metrics, Mailbox& mailbox, Sources sources)
      : metrics_(metrics),
        mailbox_(mailbox),
        sources_(std::move(sources)),
        server_({"listening_ports", address, "num_threads", "4", "request_timeout_ms", "5000"}) {
    server_.addHandler("/", this);
  }

  bool handleGet(CivetServer* /*server*/, mg_connection* connection) override {
    const auto [status, body] = page(mg_get_request_info(connection)->local_uri);
    const std::string head = "HTTP/1.1 " + std::to_string(status) + " " +
                             mg_get_response_code_text(connection, status) +
                             "\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8"
                             "\r\nConnection: close\r\nContent-Length: " +
                             std::to_string(body.size()) + "\r\n\r\n";
    mg_write(connection, head.data(), head.size());
    mg_write(connection, body.data(), body.size());
    return true;
  }

 private:
  Page page(std::string_view path) {
    if (path == "/metrics") return metrics_page();
    if (path == "/healthz") return verdict([] { return true; }, "the event loop does not answer\n");
    if (path == "/readyz")
      return verdict(sources_.is_ready, "no worker is ready, or the daemon is stopping\n");
    return {404, "rbcd serves /metrics, /healthz and /readyz\n"};
  }

  Page verdict(std::function<bool()> question, const char* otherwise) {
    return mailbox_.ask(std::move(question), kLoopPatience) ? Page{200, "ok\n"}
                                                            : Page{503, otherwise};
  }

  Page metrics_page() {
    const auto snapshot = std::make_shared<Metrics::Snapshot>();
    const auto take = [snapshot, source = sources_.snapshot] {
      *snapshot = source();
      return true;
    };
    if (!mailbox_.ask(take, kLoopPatience)) return {503, "the event loop does not answer\n"};
    return {200, prometheus::TextSerializer().Serialize(metrics_.collect(*snapshot))};
  }

  const Metrics& metrics_;
  Mailbox& mailbox_;
  Sources sources_;
  CivetServer server_;  // Last, so that its threads stop first.
};

HttpEndpoint::HttpEndpoint(const std::string& host, int port, const Metrics& metrics,
                           Mailbox& mailbox, Sources sources) {
  const std::string address = wire::address_of(host, port);
  try {
    state_ = std::make_unique<State>(address, metrics, mailbox, std::move(sources));
  } catch (const CivetException&) {
    throw std::runtime_error(
        "cannot listen for metrics on " + address +
        ": the port is already in use, or that is not an address of this host");
  }
}

HttpEndpoint::~HttpEndpoint() = default;

}  // namespace rbc::daemon
