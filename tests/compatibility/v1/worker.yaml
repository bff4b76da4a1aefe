daemon:
  host: 127.0.0.1
  port: 7420
  worker_port: 7421
  cancel_port: 7422
  public_key: "7b4e909bbe7ffe44c465a220037d608ee35897d31ef972f07f74892cb0f73f13"
key_file: worker.key
name: old
backend: cpu
threads: 1
kernel: baseline
pace: 5M/s
schemes: [sha1]
energy: {idle_watts: 1, busy_watts: 2, host_root: .}
log: {level: info, format: text}
