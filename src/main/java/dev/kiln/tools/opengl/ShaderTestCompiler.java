package dev.kiln.tools.opengl;

import dev.kiln.opengl.OpenGlProgram;
import dev.kiln.opengl.ProgramException;
import dev.kiln.opengl.ProgramLinker.Matching;
import dev.kiln.opengl.ProgramState;
import dev.kiln.opengl.StageModule;
import dev.kiln.tools.glsl.GlslExtensions;
import dev.kiln.tools.glsl.GlslShader;
import dev.kiln.tools.glsl.GlslangLog;
import dev.kiln.tools.glsl.Language;
import dev.kiln.tools.glsl.SourceException;
import dev.kiln.tools.glsl.SourceOptions;
import dev.kiln.tools.glsl.SourceStage;
import dev.kiln.tools.glsl.TargetEnvironment;
import dev.kiln.tools.glsl.TextCompiler;
import dev.kiln.tools.opengl.ShaderTestFile.Section;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Builds the program of a {@link ShaderTestFile}. It is thread-safe. Its methods throw {@link
 * ProgramException}, with a message whose lines start with the file's name.
 */
public final class ShaderTestCompiler {

  private static final Set<String> TEST_SECTIONS =
      Set.of("require", "test", "vertex data", "elements");
  private static final Pattern SHADER_SECTION =
      Pattern.compile("(.*) shader( passthrough| spirv| specializations)?");
  private static final Pattern GLSL_REQUIREMENT =
      Pattern.compile("\\s*GLSL( ES)?\\s*>=\\s*(\\d)\\.(\\d)(\\d?).*");
  private static final Pattern VERSION = Pattern.compile("#[ \\t]*version[ \\t]");

  private static final Pattern PER_VERTEX_USE =
      Pattern.compile(
          "(?s)#version +(?:150|[34]\\d0)(?! +es).*gl_(?:Position|PointSize|C(?:lip|ull)Distance)");

  private static final String PASSTHROUGH =
      """
      #if __VERSION__ < 130
      #define in attribute
      #endif
      in vec4 piglit_vertex;
      void main() { gl_Position = piglit_vertex; }
      """;

  private final GlslProgramCompiler glsl;

  public ShaderTestCompiler(TextCompiler compiler) {
    this(new GlslProgramCompiler(compiler, SourceOptions.of(Language.GLSL)));
  }

  public ShaderTestCompiler(GlslProgramCompiler glsl) {
    this.glsl = glsl;
  }

  /** Returns false for a GLSL extension that Kiln rejects by name. */
  public static boolean supportsExtension(String name) {
    return GlslExtensions.isSupported(name);
  }

  /** Builds a program of the stages in {@code file}. */
  public OpenGlProgram compileProgram(ShaderTestFile file) {
    return buildProgram(file, ProgramState.DEFAULT, false);
  }

  /**
   * Builds a program that can draw: fixed function replaces a missing vertex or fragment shader.
   */
  public OpenGlProgram compilePipeline(ShaderTestFile file, ProgramState state) {
    return buildProgram(file, state, true);
  }

  /** Lists the stages of {@link #compileProgram}'s result, without compiling. */
  public static List<SourceStage> listStages(ShaderTestFile file) {
    return selectShaders(file).stream().map(s -> parseStage(file, s)).distinct().sorted().toList();
  }

  /** Returns the sections of the program: either GLSL or SPIR-V, and at least one. */
  private static List<Section> selectShaders(ShaderTestFile file) {
    List<Section> sources = new ArrayList<>();
    List<Section> assemblies = new ArrayList<>();
    for (Section section : file.sections()) {
      if (!TEST_SECTIONS.contains(section.name())) {
        parseStage(file, section);
        if (isAssembly(section)) {
          assemblies.add(section);
        } else if (!section.name().endsWith(" specializations")) {
          sources.add(section);
        }
      }
    }
    if (sources.isEmpty() && assemblies.isEmpty()) {
      throw new ProgramException(
          ProgramException.Kind.COMPILE, file.name() + ": error: the file has no shader section");
    }
    boolean prefersSpirv = !assemblies.isEmpty() && hasRequirement(file, "SPIRV ONLY");
    return sources.isEmpty() || prefersSpirv ? assemblies : sources;
  }

  private static boolean isAssembly(Section section) {
    return section.name().endsWith(" spirv");
  }

  private OpenGlProgram buildProgram(ShaderTestFile file, ProgramState state, boolean draws) {
    List<Section> sections = selectShaders(file);
    if (isAssembly(sections.getFirst())) {
      return linkAssemblies(file, sections, state);
    }
    List<GlslShader> shaders = new ArrayList<>();
    for (Section section : sections) {
      String text = section.name().endsWith(" passthrough") ? PASSTHROUGH : section.text();
      shaders.add(createShader(file, parseStage(file, section), section.firstLine(), text));
    }
    boolean isSeparable = hasRequirement(file, "SSO ENABLED");
    if (hasRequirement(file, "SEPARABLE PROGRAM ENABLED")) {
      shaders.forEach(ShaderTestCompiler::requireRedeclaration);
      isSeparable = true;
    }
    List<SourceStage> stages = GlslShader.listStages(shaders);
    if (draws && stages.equals(List.of(SourceStage.FRAGMENT))) {
      shaders.add(FixedFunctionShaders.createVertexShader(shaders));
      isSeparable = true;
    } else if (draws && stages.getLast().compareTo(SourceStage.FRAGMENT) < 0) {
      shaders.add(FixedFunctionShaders.createFragmentShader());
    }
    return glsl.compileProgram(
        file.name(), shaders, isSeparable ? Matching.BY_NAME_SEPARABLE : Matching.BY_NAME, state);
  }

  /** From GLSL 1.50, a separable program must redeclare gl_PerVertex before it uses a member. */
  private static void requireRedeclaration(GlslShader shader) {
    if (shader.stage() != SourceStage.FRAGMENT
        && PER_VERTEX_USE.matcher(shader.text()).find()
        && !shader.text().contains("gl_PerVertex")) {
      throw new ProgramException(
          ProgramException.Kind.LINK,
          GlslangLog.formatLinkError(
              shader.fileName(), "a shader of a separable program must redeclare gl_PerVertex"));
    }
  }

  private static SourceStage parseStage(ShaderTestFile file, Section section) {
    Matcher header = SHADER_SECTION.matcher(section.name());
    SourceStage stage =
        header.matches() ? SourceStage.ofSectionName(header.group(1)).orElse(null) : null;
    if (stage == null) {
      throw ProgramException.ofUnsupported(
          "%s:%d: error: section [%s] is not supported"
              .formatted(file.name(), section.firstLine() - 1, section.name()));
    }
    return stage;
  }

  private static boolean hasRequirement(ShaderTestFile file, String requirement) {
    return file.getLines("require").stream().anyMatch(line -> line.strip().startsWith(requirement));
  }

  /** A shader without {@code #version} has the version that the file requires. */
  private GlslShader createShader(
      ShaderTestFile file, SourceStage stage, int firstLine, String text) {
    Map<String, String> macros = glsl.options().macros();
    if (!VERSION.matcher(text).find()) {
      for (String line : file.getLines("require")) {
        Matcher required = GLSL_REQUIREMENT.matcher(line);
        if (required.matches()) {
          String version = required.group(2) + required.group(3) + "0";
          String profile = required.group(1) == null || version.equals("100") ? "" : " es";
          return new GlslShader(
              stage,
              file.name(),
              firstLine - 1,
              "#version " + version + profile + "\n" + text,
              macros);
        }
      }
    }
    return new GlslShader(stage, file.name(), firstLine, text, macros);
  }

  private OpenGlProgram linkAssemblies(
      ShaderTestFile file, List<Section> assemblies, ProgramState state) {
    SourceOptions options =
        SourceOptions.of(Language.ASSEMBLY).withEnvironment(new TargetEnvironment(0, 0));
    List<StageModule> modules = new ArrayList<>();
    try {
      for (Section section : assemblies) {
        String text = "\n".repeat(section.firstLine() - 1) + section.text();
        byte[] spirv = glsl.compiler().compile(text, file.name(), options);
        String specializations = section.name().replace(" spirv", " specializations");
        modules.add(
            GlslProgramCompiler.createModule(parseStage(file, section), spirv)
                .withConstants(SpecializationParser.parseSection(file, specializations)));
      }
    } catch (SourceException e) {
      throw GlslProgramCompiler.convertException(e);
    }
    return GlslProgramCompiler.linkModules(file.name(), modules, Matching.BY_LOCATION, state);
  }
}
