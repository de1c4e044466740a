# All that a build needs, without root: docs/install.md says how to use it.
name: dspmv
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - make
  - git
  - openmpi
  - hdf5=*=mpi_openmpi_*
  - ptscotch
  - libarchive
  - zlib
  - liblzf
  - eigen
  - fmt
  - cli11
  - nlohmann_json
  # For GPUs. The driver must be as new as the major version of CUDA.
  - cuda-version=13
  - cuda-nvcc
  - cuda-cudart-static
  - libcublas-dev
  - libcusolver-dev
  - libcusparse-dev
  - libnvjitlink-dev
  - nccl
  # For the tests and the worked examples.
  - catch2
  - python
  - scipy
  - h5py
  - pytest
