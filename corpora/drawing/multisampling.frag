#version 460
layout(location = 0) noperspective in vec4 varied;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(varied.xy, gl_SampleMaskIn[0], interpolateAtSample(varied.w, int(gl_FragCoord.x) & 3)); }
