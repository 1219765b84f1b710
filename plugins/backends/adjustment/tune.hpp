#pragma once
#include <cstdlib>
#include <cstdio>
#include <ctime>
#define TUNE(name, value) ([] { static const double v = std::getenv(name) ? std::atof(std::getenv(name)) : (value); return v; }())
