# What tests, benchmarks and linters add to environment.yml. Python tools are in requirements-dev.txt.
name: anyrig
channels:
  - conda-forge
dependencies:
  - gtest
  - benchmark
  - clang-tools=22
  - clang-22  # the sanitizers, libFuzzer, and the built-in headers that clang-tidy needs
  - pip
