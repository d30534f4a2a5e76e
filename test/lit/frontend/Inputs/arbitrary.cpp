// What a prepared kernel calls for a value that it cannot know.
#define ARBITRARY(type) \
  long any_##type() asm("kcheck.arbitrary." #type); \
  long any_##type() { return 85; }

ARBITRARY(i8)
ARBITRARY(i16)
ARBITRARY(i32)
ARBITRARY(i64)
ARBITRARY(p0)
