# Writes embedded_files.c, which src/gen/embedded.h declares: the templates, and the core without its code generator.
list(TRANSFORM core_patterns REPLACE "\\.c$" ".[ch]" OUTPUT_VARIABLE patterns)
file(GLOB_RECURSE embedded CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns} src/gen/templates/* src/mpi/*
     examples/dma/whorl_dma*)
list(FILTER embedded EXCLUDE REGEX "^src/emit/(native|x86|arm64)/")
list(APPEND embedded include/whorl.h include/whorl_dist.h include/whorl_mpi.h LICENSE)

set(contents "#include \"gen/embedded.h\"\n")
set(entries "")
foreach(path ${embedded})
  string(MAKE_C_IDENTIFIER "embedded_${path}" name)
  string(APPEND contents "extern const char ${name}[];\n__asm__(\".pushsection .rodata\\n${name}: "
         ".incbin \\\"${PROJECT_SOURCE_DIR}/${path}\\\"\\n.byte 0\\n.popsection\");\n")
  string(APPEND entries "{\"${path}\", ${name}},\n")
endforeach()
file(GENERATE OUTPUT embedded_files.c CONTENT "${contents}const Embedded embedded_files[] = {\n${entries}{0}};\n")
list(TRANSFORM embedded PREPEND ${PROJECT_SOURCE_DIR}/)
set_source_files_properties(${PROJECT_BINARY_DIR}/embedded_files.c PROPERTIES OBJECT_DEPENDS "${embedded}")
