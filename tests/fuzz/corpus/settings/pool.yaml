scheduler: {policy: likeliest_first, lease_time: 50 ms}
tenants:
  lab: &a
    max_rate: 1k/s
    distances: [50%, 0.2]
  other: *a
authority: {fragments: {8: 13}, schemes: [sha1]}
