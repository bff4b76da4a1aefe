#!/usr/bin/env bash
# monitor.sh [DURATION]: a pool under simulated load, and a Prometheus that scrapes it.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
# shellcheck source=demo/pool.sh
source "$root/demo/pool.sh"
duration=${1:-1h}
address=127.0.0.1:${PROMETHEUS_PORT:-19090}

start_daemon
echo "energy: {idle_watts: 5, busy_watts: 20}  # Made up, for the demo." >>"$pool/worker.yaml"
start_worker fast rbc-worker --threads 1
start_worker slow rbc-worker --threads 1 --pace 20M

cp "$root"/dashboards/prometheus/*.yml "$pool"
sed -i "s/:7423/:$((port + 3))/" "$pool/prometheus.yml"
prometheus --config.file="$pool/prometheus.yml" --storage.tsdb.path="$pool/prometheus" \
  --web.listen-address="$address" 2>"$pool/prometheus.log" &
others+=($!)
await Prometheus $! "$pool/prometheus.log" grep -qs 'ready to receive' "$pool/prometheus.log"

cat <<EOF
For $duration, or until Ctrl-C:
  Prometheus  http://$address  (add it to Grafana, and import dashboards/grafana/*.json)
  Metrics     http://127.0.0.1:$((port + 3))/metrics
  Live view   $(command -v rbc) top --config $RBC_CONFIG
EOF
rbc load --scheme aes256 --rate 10 --duration "$duration" --bit-error-rate 0.6% \
  --max-distance 5 --deadline 2s --unmatched 1%
