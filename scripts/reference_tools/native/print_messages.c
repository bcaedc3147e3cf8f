/* Prints the messages of Mesa's instruction validator, which the driver formats but then discards.
 *
 * Preloaded into the driver's process, this library writes each string that vsnprintf formats to standard
 * error, after the prefix "message: ". It changes no result. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

int vsnprintf(char *buffer, size_t size, const char *format, va_list arguments) {
  int (*format_string)(char *, size_t, const char *, va_list) = dlsym(RTLD_NEXT, "vsnprintf");
  int length = format_string(buffer, size, format, arguments);
  /* A call whose result does not fit only measures the string. */
  if (length > 0 && (size_t)length < size) dprintf(2, "message: %s\n", buffer);
  return length;
}

/* The variant that fortified code calls. */
int __vsnprintf_chk(char *buffer, size_t size, int flag, size_t capacity, const char *format, va_list arguments) {
  return vsnprintf(buffer, size, format, arguments);
}
