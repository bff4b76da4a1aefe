# Meters that wake in groups. Their cells differ in reliability as those of SRAM do, so each of the
# two fragments is searched in likelihood order.
name: Meters that wake in bursts
deadline: 5s
target: 99%

pool:
  network_delay: 200us
  workers:
    - profile: broadwell-node
      count: 1

workload:
  scheme: aes256
  arrival_rate: 5/s
  bursts: {size: 300, every: 1min, spread: 2s}
  bit_error_rate: 1.5%
  unreliable_cells: {count: 32, share_of_errors: 90%}
  fragments: 2
  max_distance: 5
  attempts: 2
  round_trip: 300ms
