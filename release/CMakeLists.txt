# What the programs need to stand alone. Read only with the toolchain file cmake/Target.cmake.
add_library(ebb_static OBJECT left_out.cc static_start.cc)

# What shared libraries would have brought with them.
set(behind_curl brotlicommon brotlidec crypto idn2 nghttp2 nghttp3 psl ssh2 ssl unistring z zstd)
set(behind_libarchive acl bz2 lz4 lzma nettle z zstd)
target_link_libraries(ebb_static INTERFACE ${behind_curl} ${behind_libarchive})

# Whoever replaces one of these, as the LGPL allows, gets a new link.
file(GLOB_RECURSE archives ${CMAKE_SYSROOT}/usr/lib/*.a)
set(left_out ${CMAKE_CURRENT_SOURCE_DIR}/left_out.ld)
foreach(program IN ITEMS ebb kubectl-ebb)
  target_link_libraries(${program} PRIVATE ebb_static)
  set_property(TARGET ${program} APPEND PROPERTY LINK_DEPENDS ${left_out} ${archives})
  # notices.py reads the map.
  target_link_options(${program} PRIVATE LINKER:--gc-sections,--icf=safe,--strip-all,-z,now
                      LINKER:--build-id=sha1,--Map=${program}.map ${left_out})
endforeach()
