listen:
  address: 127.0.0.1
  port: 7420
  worker_port: 7421
  cancel_port: 7422
  metrics_address: 127.0.0.1
  metrics_port: 7423
key_file: rbcd.key
admitted_keys: admitted
default_deadline: 20s
shutdown_grace: 2s
scheduler:
  policy: likeliest_first
  objective: latency
  max_requests: 100
  lease_time: 50ms
  stall_timeout: 30s
  probe_interval: 1h
tenants:
  lab:
    weight: 2
    max_rate: 100/s
    burst: 50
    max_in_flight: 10
    max_distance: 5
    max_deadline: 1min
    distances: [50%, 30%, 0.2]
authority:
  store: store/devices.sqlite
  store_key_file: store.key
  schemes: [sha3-256, sha1]
  direct_schemes: [ml-dsa-44]
  key_types: [p256, ed25519]
  max_distance: 4
  fragments: {8: 13}
  max_total_distance: 40
  deadline: 20s
  challenge_lifetime: 30s
  throttle: {free_failures: 8, first_wait: 250ms, max_wait: 10s}
log: {level: info, format: text}
