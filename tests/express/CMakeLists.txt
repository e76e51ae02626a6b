grp_add_test(express_tests constraints_test.cpp corpus_test.cpp evaluation_test.cpp joins_test.cpp mutation.cpp
             passes_test.cpp reader_test.cpp schema_test.cpp support.cpp)
target_link_libraries(express_tests PRIVATE grp::express fmt::fmt)
