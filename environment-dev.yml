# What tests, benchmarks and linters add to environment.yml.
name: anyrig
channels:
  - conda-forge
dependencies:
  - gtest
  - benchmark
  - clang-tools
