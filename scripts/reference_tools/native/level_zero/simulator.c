/* Calls Kiln's simulator through JNI, so that it works on the driver's own memory. It attaches to the JVM of this
 * process, or starts one. The simulator has its own class loader, so the command's class path is irrelevant. */
#include "fake_gpu.h"

#include <dlfcn.h>
#include <glob.h>
#include <jni.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static JNIEnv *env; /* of the GPU thread */
static jclass executor_class;
static jmethodID execute_method;

static bool attach_to_jvm(void) {
  void *library = dlopen("libjvm.so", RTLD_NOW | RTLD_NOLOAD) ?: dlopen(getenv("FAKE_GPU_JVM"), RTLD_NOW);
  if (!library) return fprintf(stderr, "fake-gpu: %s\n", dlerror()), false;
  typeof(JNI_GetCreatedJavaVMs) *list_jvms = dlsym(library, "JNI_GetCreatedJavaVMs");
  typeof(JNI_CreateJavaVM) *create_jvm = dlsym(library, "JNI_CreateJavaVM");
  JavaVM *jvm;
  jsize count;
  if (list_jvms(&jvm, 1, &count) == JNI_OK && count > 0)
    return (*jvm)->AttachCurrentThreadAsDaemon(jvm, (void **)&env,
                                               &(JavaVMAttachArgs){JNI_VERSION_24, "fake-gpu", NULL}) == JNI_OK;
  JavaVMOption options[] = {{.optionString = "--enable-native-access=ALL-UNNAMED"},
                            {.optionString = "-XX:+UseSerialGC"},
                            {.optionString = "-XX:-UsePerfData"},
                            {.optionString = "-XX:TieredStopAtLevel=1"},
                            {.optionString = "-XX:+DisableAttachMechanism"},
                            {.optionString = "-Xrs"}};
  return create_jvm(&jvm, (void **)&env, &(JavaVMInitArgs){JNI_VERSION_24, COUNT(options), options, false}) == JNI_OK;
}

static jmethodID find_method(const char *class_name, const char *name, const char *signature) {
  return (*env)->GetMethodID(env, (*env)->FindClass(env, class_name), name, signature);
}

static jobject create_url(const char *path) {
  jobject file = (*env)->NewObject(env, (*env)->FindClass(env, "java/io/File"),
                                   find_method("java/io/File", "<init>", "(Ljava/lang/String;)V"),
                                   (*env)->NewStringUTF(env, path));
  jobject uri = (*env)->CallObjectMethod(env, file, find_method("java/io/File", "toURI", "()Ljava/net/URI;"));
  return (*env)->CallObjectMethod(env, uri, find_method("java/net/URI", "toURL", "()Ljava/net/URL;"));
}

static jobject create_class_loader(void) {
  glob_t paths = {0};
  char *class_path = strdupa(getenv("KILN_CLASSPATH") ?: "");
  for (char *entry; (entry = strsep(&class_path, ":"));)
    glob(entry, GLOB_NOCHECK | (paths.gl_pathc ? GLOB_APPEND : 0), NULL, &paths);
  jobjectArray urls = (*env)->NewObjectArray(env, paths.gl_pathc, (*env)->FindClass(env, "java/net/URL"), NULL);
  for (size_t i = 0; i < paths.gl_pathc; i++)
    (*env)->SetObjectArrayElement(env, urls, i, create_url(paths.gl_pathv[i]));
  globfree(&paths);
  jmethodID constructor = find_method("java/net/URLClassLoader", "<init>", "([Ljava/net/URL;Ljava/lang/ClassLoader;)V");
  return (*env)->NewObject(env, (*env)->FindClass(env, "java/net/URLClassLoader"), constructor, urls, NULL);
}

static bool load_executor(void) {
  jmethodID load_class = find_method("java/lang/ClassLoader", "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;");
  jstring name = (*env)->NewStringUTF(env, "dev.kiln.tools.fakegpu.WalkerExecutor");
  executor_class = (*env)->CallObjectMethod(env, create_class_loader(), load_class, name);
  if (!executor_class) return false;
  executor_class = (*env)->NewGlobalRef(env, executor_class);
  execute_method = (*env)->GetStaticMethodID(env, executor_class, "executeWalker",
                                             "(Ljava/lang/String;[J[I[J[Ljava/nio/ByteBuffer;)Z");
  return execute_method;
}

static bool call_executor(const struct pipeline_state *state, const uint32_t *command, unsigned length,
                          const struct mapping *ranges, unsigned range_count) {
  static const char *const ARCHITECTURES[] = {"XE_LP", "XE_HPG", "XE2", "XE3"};
  jsize field_count = sizeof *state / sizeof(jlong);
  jlongArray fields = (*env)->NewLongArray(env, field_count), addresses = (*env)->NewLongArray(env, range_count);
  jintArray dwords = (*env)->NewIntArray(env, length);
  jobjectArray buffers = (*env)->NewObjectArray(env, range_count, (*env)->FindClass(env, "java/nio/ByteBuffer"), NULL);
  (*env)->SetLongArrayRegion(env, fields, 0, field_count, (const jlong *)state);
  (*env)->SetIntArrayRegion(env, dwords, 0, length, (const jint *)command);
  for (unsigned i = 0; i < range_count; i++) {
    jobject buffer =
        (*env)->NewDirectByteBuffer(env, ranges[i].host, ranges[i].size < INT_MAX ? ranges[i].size : INT_MAX);
    (*env)->SetLongArrayRegion(env, addresses, i, 1, (const jlong *)&ranges[i].address);
    (*env)->SetObjectArrayElement(env, buffers, i, buffer);
    (*env)->DeleteLocalRef(env, buffer);
  }
  jstring architecture = (*env)->NewStringUTF(env, ARCHITECTURES[model.generation]);
  return (*env)->CallStaticBooleanMethod(env, executor_class, execute_method, architecture, fields, dwords, addresses,
                                         buffers);
}

bool simulate_walker(const struct pipeline_state *state, const uint32_t *command, unsigned length,
                     const struct mapping *ranges, unsigned range_count) {
  if (!env && !attach_to_jvm()) return false;
  (*env)->PushLocalFrame(env, 16);
  bool succeeded = (execute_method || load_executor()) && call_executor(state, command, length, ranges, range_count);
  if ((*env)->ExceptionCheck(env)) {
    (*env)->ExceptionDescribe(env);
    succeeded = false;
  }
  (*env)->PopLocalFrame(env, NULL);
  return succeeded;
}
