# For /etc/grafana/provisioning/datasources, unless Grafana already knows your Prometheus.
apiVersion: 1
datasources:
  - name: rbc-pool
    uid: rbc-pool
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    jsonData:
      timeInterval: 5s  # The scrape interval, from which Grafana derives its rate windows.
