pkg_check_modules(grpc REQUIRED grpc++ protobuf)
ebb_static_where_possible(grpc_libraries "^(grpc|gpr|absl_|upb|address_sorting|protobuf|cares)" ${grpc_STATIC_LIBRARIES})
find_program(EBB_PROTOC protoc REQUIRED)

set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
add_custom_command(
  OUTPUT ${generated}/provider.pb.cc ${generated}/provider.pb.h
  COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
  COMMAND ${EBB_PROTOC} -I ${CMAKE_CURRENT_SOURCE_DIR} --cpp_out=${generated} provider.proto
  DEPENDS provider.proto)
add_library(ebb_externalgrpc_wire STATIC ${generated}/provider.pb.cc)
target_include_directories(ebb_externalgrpc_wire SYSTEM PUBLIC ${generated})
target_include_directories(ebb_externalgrpc_wire SYSTEM PUBLIC ${grpc_INCLUDE_DIRS})
target_link_directories(ebb_externalgrpc_wire PUBLIC ${grpc_LIBRARY_DIRS})
target_link_libraries(ebb_externalgrpc_wire PUBLIC ${grpc_libraries})
# As the libraries were built. Without it, Abseil's headers call functions that they leave out.
target_compile_definitions(ebb_externalgrpc_wire PUBLIC NDEBUG)
# Generated code is not ours to mend, or to lint.
target_compile_options(ebb_externalgrpc_wire PRIVATE -w)
set_target_properties(ebb_externalgrpc_wire PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

ebb_library(externalgrpc USES providers)
target_link_libraries(ebb_externalgrpc PRIVATE ebb_externalgrpc_wire)
