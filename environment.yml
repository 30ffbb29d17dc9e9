# What `make build` and `make demo` need. environment-dev.yml adds tests, benchmarks and linters.
name: anyrig
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - python=3.12  # OpenCV pulls one in; this is the one the tools are checked with
  - cmake
  - ninja
  - ccache
  - eigen=3.4
  - sophus=1!1.24
  - libopencv=4.13=headless*
  - libblas=*=*netlib  # OpenCV links one. We never call it, and OpenBLAS would spin on every core at start-up
  - ffmpeg=*=lgpl*
  - libdeflate
  - zstd
  - lz4-c
  - bzip2
  - libcurl
  - openssl
  - libzenohc=1.7
  - libjpeg-turbo=3
  - libhwy=1.4
  - tbb-devel
  - embree=4.4
  - libsqlite
  - cli11
  - yaml-cpp
  - nlohmann_json
