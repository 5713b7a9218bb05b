#pragma once

// Reading and writing tables. Link ccosil::io.
#include <ccosil/io/class_matrix.h>
#include <ccosil/io/read_cases.h>
#include <ccosil/io/read_table.h>
#include <ccosil/io/table_reader.h>
#include <ccosil/io/table_writer.h>
