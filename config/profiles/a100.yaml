# Published figures for the paper's own code, not measurements of this project.
# The caption of Table 7 says three GPUs, but its SHA-3 time is that of one GPU in Table 5, so its
# other times are taken to be those of one GPU too.
hardware: one NVIDIA A100, 40 GiB
origin: published
source: Lee et al., "Evaluating Accelerators for a High-Throughput Hash-Based Security Protocol"
idle_watts: 31.53
schemes:
  sha1:
    rate: 5.761e9/s
    watts: 171.8
    note: 1.56 s and 317.20 J to exhaust distance 5 (Tables 5 and 6)
  sha3-256:
    rate: 1.924e9/s
    watts: 171.2
    note: 4.67 s and 946.55 J to exhaust distance 5 (Tables 5 and 6)
  aes256:
    rate: 3.511e9/s
    note: 2.56 s at distance 5, taken as exhaustive (Table 7, earlier code, listed as AES-128)
  lightsaber:
    rate: 1.266e7/s
    note: 14.03 s at distance 4, taken as exhaustive (Table 7, earlier code)
  dilithium3:
    rate: 6.363e6/s
    note: 27.91 s at distance 4, taken as exhaustive (Table 7, earlier code)
