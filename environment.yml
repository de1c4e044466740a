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
  - liblapacke
  - mumps-mpi
  - libarchive
  - zlib
  - liblzf
  - eigen
  - fmt
  - cli11
  - nlohmann_json
  - ocl-icd
  - opencl-headers
  - clhpp
  # For GPUs. Any driver from 580 on serves the cards that the build has machine code for, which are those up to
  # Blackwell. A newer card runs PTX, and needs a driver that is as new as this toolkit, in its minor version too.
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
  - pocl
  - python
  - scipy
  - h5py
  - matplotlib-base
  - pytest
