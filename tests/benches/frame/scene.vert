#version 450

layout(binding = 0) uniform Scene {
    mat4 projection;
    mat4 view;
    vec4 light;
} scene;

layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 coords;

layout(location = 0) out vec3 seen_position;
layout(location = 1) out vec3 seen_normal;
layout(location = 2) out vec2 texture_coords;

void main() {
    vec4 seen = scene.view * vec4(position, 1);
    seen_position = seen.xyz;
    seen_normal = mat3(scene.view) * normal;
    texture_coords = coords;
    gl_Position = scene.projection * seen;
}
