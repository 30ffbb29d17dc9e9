# What CMake fetches into .env-sophus on a system that has no Sophus.
name: anyrig-sophus
channels:
  - conda-forge
dependencies:
  - sophus=1!1.24
