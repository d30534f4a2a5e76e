# Installs the notices of the code that kcheck holds, as Debian states them.
set(kcheck_notices
  llvm=/usr/share/doc/llvm-22-dev/copyright
  z3=/usr/share/doc/libz3-4/copyright
  zlib=/usr/share/doc/zlib1g-dev/copyright
  zstd=/usr/share/doc/libzstd-dev/copyright
  cli11=/usr/share/doc/libcli11-dev/copyright
  nlohmann-json=/usr/share/doc/nlohmann-json3-dev/copyright
  gcc-runtime=/usr/share/doc/libgcc-s1/copyright
  glibc-start-files=/usr/share/doc/libc6-dev/copyright
  Apache-2.0=/usr/share/common-licenses/Apache-2.0
  GPL-3=/usr/share/common-licenses/GPL-3
  LGPL-2.1=/usr/share/common-licenses/LGPL-2.1)
foreach(notice ${kcheck_notices})
  string(REGEX MATCH "(.*)=(.*)" _ ${notice})
  set(name ${CMAKE_MATCH_1})
  file(REAL_PATH ${CMAKE_MATCH_2} path)
  # Only a portable build is meant to be passed on.
  if(KCHECK_PORTABLE OR EXISTS ${path})
    install(FILES ${path} DESTINATION share/kcheck/licences RENAME ${name}.txt)
  endif()
endforeach()
