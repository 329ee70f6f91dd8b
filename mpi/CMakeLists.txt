# A module, so that a single run never loads MPI and one program serves machines without it.
add_library(edgestep_mpi MODULE mpi_lifetime.cpp mpi_ranks.cpp)
target_link_libraries(edgestep_mpi PRIVATE edgestep_headers edgestep_warnings MPI::MPI_C fmt::fmt)
target_compile_definitions(edgestep_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(edgestep_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(edgestep_program edgestep_mpi)
