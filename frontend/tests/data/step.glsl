#ifdef ONCE
  #  pragma /* shared with C++ */ once // as is common
#endif
/*
#pragma once
*/
#pragma once_more
+ 1u
