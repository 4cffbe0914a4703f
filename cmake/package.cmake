# `cpack` in the build folder makes a Debian package.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME whorl)
set(CPACK_PACKAGE_VENDOR Whorl)
set(CPACK_PACKAGE_CONTACT "The Whorl project" CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION "Whorl compiles FFTs, DCTs and other transforms to fit the machine. This package has the
library, the tool, and a replacement for FFTW in /usr/lib/whorl-fftw, which only
programs that ask for it will use.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION math)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
