// The structs of C++ whose headers are not portable, with their members in the same order.

#define View(Element) JOIN(View_, Element)
#define DEFINE_VIEW(Element) \
  typedef struct {           \
    global Element* data;    \
    Count size;              \
  } View(Element)

DEFINE_VIEW(ushort);
DEFINE_VIEW(int);
DEFINE_VIEW(uint);
DEFINE_VIEW(long);
DEFINE_VIEW(float);
DEFINE_VIEW(double);
DEFINE_VIEW(float2);
DEFINE_VIEW(double2);

typedef struct {
  Index begin;
  Index end;
} Range;

typedef struct {
  Index row;
  Index col;
  double value;
} Entry;

typedef struct {
  global T* data;
  Count rows;
  int width;
} Block;

typedef struct {
  global T* data;
  Count rows;
  Count stride;
  int count;
} Columns;

typedef struct {
  double known;
  global const double* on_device;
} Coefficient;

typedef struct {
  T alpha;
  T beta;
  T gamma;
} Epilogue;

typedef struct {
  Block source;
  Block x;
  Block y;
  Epilogue epilogue;
  global T* piece_sums;
} Product;
