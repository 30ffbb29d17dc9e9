# What `make view` needs. It goes into .env-view, since Rerun's Arrow would downgrade packages of .env.
name: anyrig-view
channels:
  - conda-forge
dependencies:
  - librerun-sdk=0.30
