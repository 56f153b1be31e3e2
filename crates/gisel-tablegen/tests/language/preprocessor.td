#define ON
/* a /* nested */ comment */ #ifdef ON // and one after
defvar a = 1;
  #ifndef ON
  this is " never read
    #define OFF
    #ifdef ON
    nor this
    #else
    nor this
    #endif
  #else
defvar b = 2;
  #endif
#else
/*
#endif
*/
#endif

#ifdef OFF
defvar a = 3;
#endif

defvar c = "x"
#elsewhere;

assert !eq(!add(a, b) # !tolower(c), "3xelsewhere"), "conditionals";
