// Thread-local variables of each model, and a weak symbol. It returns 0 if all is well.

#define MODEL(name) __attribute__((tls_model(name)))

__thread long padding[4] = {1, 2, 3, 4};
__thread long general = 1;
static __thread long local = 20;
__thread long initial MODEL("initial-exec") = 300;
__thread long own MODEL("local-exec") = 4000;
__attribute__((weak)) __thread long replaceable = 50000;
extern int missing __attribute__((weak));

__attribute__((noinline)) long weigh(long a, double x, volatile long *p, long b) {
  return a * b + *p + (long)x;
}

int main(void) {
  long sum = weigh(7, -21.0, &general, 3) + weigh(7, -21.0, &local, 3);
  sum += weigh(7, -21.0, &initial, 3) + weigh(7, -21.0, &own, 3) + weigh(0, 0, &replaceable, 0);
  return sum != 54321 || &missing != 0;
}
