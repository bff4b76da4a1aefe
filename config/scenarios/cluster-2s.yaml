# Door controllers that must be answered within 2 s, by CPU nodes lent from a cluster.
name: Door controllers on a CPU cluster
deadline: 2s
target: 99%

pool:
  network_delay: 100us
  workers:
    - profile: broadwell-node
      count: 8
      max_count: 19

workload:
  scheme: aes256
  arrival_rate: 600/min
  bit_error_rate: 0.5%
  max_distance: 5
  unmatched: 1%
