# What the networks need. It goes into .env-nn, since LibTorch brings its own BLAS and OpenMP.
# For an NVIDIA GPU, see docs/models.md.
name: anyrig-nn
channels:
  - conda-forge
dependencies:
  - libtorch=2.10=cpu_*
