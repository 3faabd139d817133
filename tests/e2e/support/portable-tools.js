// What the strictest MCP clients ask of a list of tools. One tool that falls short sinks the whole list.
const isObject = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
const types = ['string', 'integer', 'number', 'boolean', 'array', 'object'];

function* schemaFaults(schema, path) {
  if (!types.includes(schema?.type)) return yield `${path} has no single type`;
  for (const keyword of ['oneOf', 'anyOf', 'allOf', '$ref', 'context', 'readonly', 'arg_options']) {
    if (keyword in schema) yield `${path} has ${keyword}`;
  }
  if ('required' in schema && !Array.isArray(schema.required)) yield `${path}.required is not an array`;
  if ('properties' in schema && !isObject(schema.properties)) yield `${path}.properties is not an object`;
  if (schema.type === 'array') yield* schemaFaults(schema.items, `${path}.items`);
  for (const [name, property] of Object.entries(schema.properties ?? {})) {
    yield* schemaFaults(property, `${path}.${name}`);
  }
}

/** What is wrong with the `tools` of a `tools/list` result, as sentences. Not async. */
export function portabilityFaults(tools) {
  return tools.flatMap(({ name, inputSchema, outputSchema }, index) => [
    ...(/^[\w-]{1,64}$/.test(name) ? [] : [`${name} is not a name that clients take`]),
    ...(tools.findIndex((tool) => tool.name === name) === index ? [] : [`${name} is listed twice`]),
    ...(isObject(inputSchema.properties) ? [] : [`${name} has no properties`]),
    ...(outputSchema ? [`${name} has an output schema`] : []),
    ...schemaFaults(inputSchema, name),
  ]);
}
