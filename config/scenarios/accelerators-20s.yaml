# Salted hashes on accelerators, with the 20 s threshold and the 0.90 s round trip of the paper that
# the profiles come from. The prices are examples: put in your own, in any one currency.
name: Salted hashes on accelerators
deadline: [2s, 5s, 20s]
target: 99%

pool:
  network_delay: 100us
  price_per_kwh: 0.20
  service_years: 4
  workers:
    - profile: a100
      count: 1
      price_per_hour: 1.50
    - profile: gemini-apu
      count: 2
      purchase_price: 20000

workload:
  scheme: {sha3-256: 80%, sha1: 20%}
  arrival_rate: 5/s
  bit_error_rate: 0.6%
  max_distance: 5
  unmatched: 1%
  round_trip: 0.90 s
