# Published figures for the paper's own code, not measurements of this project.
hardware: 64 cores of two AMD EPYC 7542
origin: published
source: Lee et al., "Evaluating Accelerators for a High-Throughput Hash-Based Security Protocol"
schemes:
  sha1:
    rate: 7.434e8/s
    note: 12.09 s to exhaust distance 5 (Table 5)
  sha3-256:
    rate: 1.481e8/s
    note: 60.68 s to exhaust distance 5 (Table 5)
  aes256:
    rate: 2.011e8/s
    note: 44.7 s at distance 5, taken as exhaustive (Table 7, earlier code, listed as AES-128)
  lightsaber:
    rate: 3.984e6/s
    note: 44.58 s at distance 4, taken as exhaustive (Table 7, earlier code)
  dilithium3:
    rate: 8.666e5/s
    note: 204.92 s at distance 4, taken as exhaustive (Table 7, earlier code)
