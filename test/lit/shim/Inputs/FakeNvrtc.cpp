// A double of NVRTC, whose "PTX" is the source behind a comment mark.

#include <cstring>
#include <string>

extern "C" {

int nvrtcVersion(int *major, int *minor) {
  *major = 12;
  *minor = 9;
  return 0;
}

int nvrtcCreateProgram(std::string **program, const char *text) {
  *program = new std::string(std::string("// ") + text);
  return 0;
}

int nvrtcCompileProgram(std::string *program, int count, const char **options) {
  for (int i = 0; i < count; ++i) {
    const std::string option = options[i];
    *program +=
        option.starts_with("-arch=") ? ".target sm" + option.substr(option.find('_')) : option;
    *program += '\n';
  }
  return 0;
}

int nvrtcGetPTX(const std::string *program, char *image) {
  std::memcpy(image, program->c_str(), program->size() + 1);
  return 0;
}

int nvrtcDestroyProgram(std::string **program) {
  delete *program;
  return 0;
}
}
