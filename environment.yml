name: warmstone
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake>=3.25
  - ninja
  - pkg-config
  - rocksdb>=7.8
  - zstd
  - zstd-static
  - openssl>=3
  - libopenssl-static
  - xxhash>=0.8
  - liburing
  - cxxopts
  - fmt
  - nlohmann_json
  - catch2
  - benchmark
  - jq
  - python>=3.10,<3.15 # rocksdict, which a benchmark runs, has no wheel for a later one.
