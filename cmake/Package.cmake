# `cpack`, in the build folder, makes a .deb and a tarball.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The dspmv developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Sparse products, norms, eigenpairs, singular values, linear systems and least\n"
    "squares over MPI and NCCL, as a batch program that checks its answers and as a\n"
    "C++ library.")
string(JOIN "" CPACK_DEBIAN_PACKAGE_DESCRIPTION ${CPACK_DEBIAN_PACKAGE_DESCRIPTION})
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS openmpi-bin)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libopenblas0-pthread) # or LAPACK and MUMPS get the slow reference BLAS
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libopenmpi-dev, python3-h5py, python3-matplotlib")
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which runs ldconfig
include(CPack)
