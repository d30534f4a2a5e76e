# usage: cmake -DFROM=Interval.cpp -DTO=copy.cpp -P Mutant.cmake
# Breaks one bounds rule by one: the copy believes that a remainder by b is at most b - 2.
file(READ ${FROM} rules)
string(REPLACE "? b.hi - 1 : intLimit" "? std::max<Int>(b.hi - 2, 0) : intLimit" broken "${rules}")
if(broken STREQUAL rules)
  message(FATAL_ERROR "The rule for remainders has changed; pick another to break in Mutant.cmake")
endif()
file(WRITE ${TO} "${broken}")
