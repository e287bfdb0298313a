// Stands in for glibc's header: on a Mac int64_t is `long long`, and so not ptrdiff_t.
#pragma once

typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
typedef long long int64_t;
