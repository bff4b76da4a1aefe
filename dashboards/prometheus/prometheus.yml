global:
  scrape_interval: 5s
  evaluation_interval: 5s

rule_files:
  - rbc-pool.rules.yml

scrape_configs:
  - job_name: rbcd
    static_configs:
      - targets: ["127.0.0.1:7423"]  # listen.port + 3
