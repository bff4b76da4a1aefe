# For /etc/grafana/provisioning/dashboards. Copy the three JSON files to the path below.
apiVersion: 1
providers:
  - name: rbc-pool
    folder: rbc-pool
    type: file
    options:
      path: /var/lib/grafana/dashboards/rbc-pool
